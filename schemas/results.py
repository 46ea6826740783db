STORED = ()
VIEWS = ()
