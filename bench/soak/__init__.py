"""The processes of the scenario `soak`."""
