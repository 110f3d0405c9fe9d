# FORWARD
from zerodojo.web.shell import home_page as home_page
