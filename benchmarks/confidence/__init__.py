"""Fits memory's confidence model, and measures it on messages that the fit has not seen."""
