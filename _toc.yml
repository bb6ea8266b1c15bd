format: jb-book
root: book/reference/references
