name: simple
persona: critic
prompt: Review this.
retries: 1
assertions:
  - contains: leak
  - not-contains: fine
  - regex: le+ak
  - { type: contains, value: a }
