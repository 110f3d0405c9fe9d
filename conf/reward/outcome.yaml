shaped: false
