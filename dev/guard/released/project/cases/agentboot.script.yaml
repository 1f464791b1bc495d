simple: [say: A leak]
