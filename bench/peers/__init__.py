"""What a user could pick instead of lakedex, each measured in a process of its own."""
