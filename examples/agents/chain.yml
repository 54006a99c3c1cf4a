# functionz run examples/agents/chain.yml "Why backups matter"
agentId: short_post
description: Outlines a topic, then writes a paragraph from the outline.
type: chain
model:
  maxTokens: 300
chain:
  steps:
    - name: outline
      prompt: List the three most important points about the topic, one a line.
    - name: write
      prompt: Turn these points into one short paragraph.
      model:
        temperature: 0.7
