"""The former name of `JoinedSizes`."""

from zerodojo.games.exact_cover.sizes import JoinedSizes

Ladder = JoinedSizes
