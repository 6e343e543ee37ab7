"""Agents that read a prompt and answer in words. See docs/language-models.md."""

from paynme_agents.text._agent import Answer, text_agent
from paynme_agents.text._server import ChatModel

__all__ = ["Answer", "ChatModel", "text_agent"]
