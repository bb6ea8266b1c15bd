format: jb-book
root: book/reference/notation
parts:
  - caption: Foundations
    numbered: 1
    chapters:
      - file: book/foundations/model
      - file: book/foundations/forward-backward
      - file: book/foundations/viterbi
      - file: book/foundations/baum-welch
  - caption: "Bilmes: what HMMs can do"
    numbered: 1
    chapters:
      - file: book/bilmes/iid
      - file: book/bilmes/correlation
      - file: book/bilmes/stationarity
      - file: book/bilmes/capacity
  - caption: Reference
    chapters:
      - file: book/reference/api
      - file: book/reference/reproducing
      - file: book/reference/references
