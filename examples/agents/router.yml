# functionz run examples/agents/router.yml "How many days do I have to return a lamp?"
agentId: front_desk
description: Answers questions about the shop from its handbook, and about code from what it knows.
type: router
model:
  maxTokens: 200
router:
  classifier:
    prompt: Is this question about the shop or about code? Answer with one word, shop or code.
  routes:
    shop:
      systemPrompt: Answer the customer in one or two sentences.
      rag:
        enabled: true
        source: handbook
        topK: 2
    code:
      systemPrompt: Answer with a short piece of code.
  default:
    systemPrompt: Answer briefly.
