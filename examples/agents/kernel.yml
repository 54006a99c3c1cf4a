# functionz add examples/agents/tools.py
# functionz run examples/agents/kernel.yml "Write a slogan of at most six words for a bakery"
agentId: copywriter
description: Plans and writes a short text, and has it checked against the request.
type: kernel
model:
  maxTokens: 150
kernel:
  maxSteps: 9
  nodes:
    plan:
      kind: reason
      prompt: Say in one sentence what the text has to achieve.
      edges: {ok: write}
    write:
      kind: act
      prompt: Write the text, and nothing else.
      edges: {ok: check}
    check:
      kind: verify
      prompt: Does the text do what the task asks?
      tools: [count_words]
      edges: {retry: write}
