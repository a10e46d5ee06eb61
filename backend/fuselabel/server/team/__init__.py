"""Who belongs to a project, and in which role."""
