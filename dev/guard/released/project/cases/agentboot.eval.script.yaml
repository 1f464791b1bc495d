eval: [{ say: A leak, cost: 0.01 }]
