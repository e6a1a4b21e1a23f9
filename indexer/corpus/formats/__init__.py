"""The formats of a corpus. Each gives Documents, with the columns that the file itself has."""
