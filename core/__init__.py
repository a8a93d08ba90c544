"""The domain: conversation rules, storage, the model and file formats."""
