"""Turn the book's pages into notebooks in ordinary Markdown, with no kernel and no Sphinx.

``syntax`` parses a page. ``published`` reads its numbers from its snapshot, and ``labels`` numbers
its figures and theorems. ``book`` holds all pages, so that each can cite the others. ``markdown``,
``roles`` and ``directives`` write the text, and ``notebook`` arranges it in cells. ``bundle`` makes
the files that a reader gets, and ``working_copies`` keeps a student's folder of them up to date.
"""
