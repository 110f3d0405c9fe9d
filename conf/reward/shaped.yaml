shaped: true
