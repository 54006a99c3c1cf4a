# functionz run examples/agents/simple.yml "Explain a hash table"
agentId: explainer
description: Explains a technical term in two sentences.
type: simple
systemPrompt: Explain what you are asked about in two plain sentences.
model:
  temperature: 0.2
  maxTokens: 200
guard:
  validator: len(x) > 20
  retry: 1
  fallback: last
memory:
  enabled: true
  strategy: sqlite
  size: 5
