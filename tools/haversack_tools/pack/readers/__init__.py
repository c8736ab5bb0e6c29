"""One reader for each kind of file. Each gives nodes or rows, with no meaning yet."""
