# FORWARD
from zerodojo.games.behaviour import OtherRules as OtherRules
from zerodojo.games.behaviour import RulesRecord as RulesRecord
