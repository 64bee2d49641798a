"""From a RunConfig to a list of jobs. Nothing here trains, or writes to the output folder."""
