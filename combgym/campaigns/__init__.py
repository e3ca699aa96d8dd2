"""Campaigns: what to measure next and when to stop, with outcomes that come from the world."""

from combgym.campaigns.campaign import Campaign
from combgym.campaigns.recording.entries import Receipt
from combgym.campaigns.sheets import Sheet
from combgym.campaigns.status import Status

__all__ = ["Campaign", "Receipt", "Sheet", "Status"]
