# functionz add examples/agents/tools.py
# functionz run examples/agents/react.yml "What is 1234 times 5678?"
agentId: calculator
description: Works out products and counts words, exactly.
type: react
systemPrompt: Use your tools for arithmetic and counting. Then answer in one sentence.
model:
  temperature: 0
  maxTokens: 200
react:
  maxSteps: 5
  verbose: true
mcp:
  localTools: [multiply, count_words, terminate]
  policy:
    mode: force
guard:
  dangerousCommandBlock: true
