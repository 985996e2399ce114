"""Each step of a study, written once. The shells parse, call one of these, and show."""
