"""What a request says, and what its files hold."""
