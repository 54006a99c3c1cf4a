# functionz run examples/agents/parallel.yml "Rewrite our billing service in Rust"
agentId: weigh_up
description: Argues for and against a proposal at the same time, then gives a verdict.
type: parallel
model:
  maxTokens: 150
parallel:
  agents:
    - name: for
      systemPrompt: Give the strongest reason for this proposal.
    - name: against
      systemPrompt: Give the strongest reason against this proposal.
  merge: custom
  mergePrompt: Weigh these two arguments, and give a verdict in two sentences.
