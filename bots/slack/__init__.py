"""The Slack adapter, on Bolt in Socket Mode."""
