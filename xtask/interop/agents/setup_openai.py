from openinference.instrumentation.openai import OpenAIInstrumentor

OpenAIInstrumentor().instrument()
