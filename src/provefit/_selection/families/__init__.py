"""Each family joins a search to a hypothesis and to the class that prices it."""
