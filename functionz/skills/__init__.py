"""Skills: named, described terms that are kept in the library and found by search."""

from functionz.skills.agent import SkillAgent
from functionz.skills.registry import SkillRegistry
from functionz.skills.skill import Skill, SkillPack, skill

__all__ = ["Skill", "SkillAgent", "SkillPack", "SkillRegistry", "skill"]
