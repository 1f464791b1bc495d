test: [{ say: "- CRITICAL: a leak", cost: 0.01 }]
