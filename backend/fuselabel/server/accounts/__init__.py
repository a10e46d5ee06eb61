"""Who is calling: users, tokens and browser sessions."""
