from openinference.instrumentation.langchain import LangChainInstrumentor

LangChainInstrumentor().instrument()
