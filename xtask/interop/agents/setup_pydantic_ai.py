from openinference.instrumentation import get_attributes_from_context
from opentelemetry.sdk.trace import Span, SpanProcessor
from pydantic_ai import Agent
from tracing import provider


class Labels(SpanProcessor):
    def on_start(self, span: Span, parent_context: object = None) -> None:
        span.set_attributes(dict(get_attributes_from_context()))


provider.add_span_processor(Labels())
Agent.instrument_all()
