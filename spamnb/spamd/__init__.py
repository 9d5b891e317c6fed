"""Classifying at delivery: verdict headers, and a daemon for SpamAssassin's spamd protocol."""
