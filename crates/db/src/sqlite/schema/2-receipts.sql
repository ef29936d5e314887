-- What a writer notes so as to recognize a retry. It is never erased.
CREATE TABLE receipts (key BLOB PRIMARY KEY, note BLOB NOT NULL) STRICT, WITHOUT ROWID;
