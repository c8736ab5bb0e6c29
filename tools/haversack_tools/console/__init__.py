"""The web console. It reaches the services only through the SDK, and the page in static/ only draws."""
