"""Running code records in a confined child process. `runner.run_program` is the way in."""
