# FORWARD
from zerodojo.games.rules.rows import for_each as for_each
