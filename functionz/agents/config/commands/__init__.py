"""How risky a shell command is. Commands are only ever read here, never run."""
