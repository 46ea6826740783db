"""Every method for business failure."""

from firmcast.methods.protocol import Method

DEFAULT = "boosted"
METHODS: dict[str, Method] = {}
