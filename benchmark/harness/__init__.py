"""Registry, profiles, job plan, execution and result store. Nothing here knows of links."""
