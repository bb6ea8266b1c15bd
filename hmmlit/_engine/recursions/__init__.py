"""Forward, backward and Viterbi, for every arithmetic and layout."""
