"""Detectors behind one interface. Model libraries are imported only when a spec needs them."""

from fuselabel_workers.detectors.bank import Outcome, run_bank
from fuselabel_workers.detectors.interface import Detector, Found, LoadError, Pixels
from fuselabel_workers.detectors.loading import load_detector

__all__ = ["Detector", "Found", "LoadError", "Outcome", "Pixels", "load_detector", "run_bank"]
