"""Skills: named, described terms that are kept in the library and found by search."""

from functionz.agents.skills.agent import SkillAgent
from functionz.agents.skills.registry import SkillRegistry
from functionz.agents.skills.skill import Skill, SkillPack, skill

__all__ = ["Skill", "SkillAgent", "SkillPack", "SkillRegistry", "skill"]
