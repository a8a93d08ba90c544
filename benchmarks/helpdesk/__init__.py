"""How well and how fast a helpdesk serves its askers and its teachers."""
