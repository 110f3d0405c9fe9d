# FORWARD
from zerodojo.actors.strength import play_alone as play_alone
