"""The class Index, with the arguments that it takes and the errors that it raises."""
