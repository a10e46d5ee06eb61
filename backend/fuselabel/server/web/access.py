"""Who may call each route, by the route's name. One that is not listed is for administrators.

A role is needed in the project that the path's `project_id` or `frame_id` belongs to.
"""

from enum import StrEnum

from fuselabel.server.accounts.caller import Role


class Rule(StrEnum):
    PUBLIC = "anyone"
    SIGNED_IN = "anyone who is signed in"
    MEDIA_READER = "members of a project that holds the file, and whoever uploaded it"
    ANY_LEAD = "leads of any project"
    MONITOR = "administrators, and whoever holds the monitor token"
    ADMINISTRATOR = "administrators"


_CALLS: dict[Rule | Role, str] = {
    Rule.PUBLIC: """
        health sign_in preview_password_reset reset_password preview_invitation accept_invitation
    """,
    Rule.SIGNED_IN: """
        who_am_i sign_out change_password list_tokens create_token revoke_token
        join_by_invitation list_projects openapi
    """,
    Rule.MEDIA_READER: "get_image get_points get_thumbnail get_original",
    Rule.ANY_LEAD: "upload_media",
    Rule.MONITOR: "get_metrics check_everything",
    Role.ANNOTATOR: """
        get_project get_progress list_frames list_members
        next_frame open_frame submit_frame save_draft discard_draft
        renew_lease release_frame skip_frame suggest fit list_class_sizes
        get_scene play_scene list_tracks reserve_track follow_track preview_track_edit edit_track
        list_revisions get_revision compare_revisions
    """,
    Role.REVIEWER: """
        next_review list_review_queue get_review give_verdict restore_revision list_workloads
        get_insights get_scores browse_bks
        get_embedder get_selection list_rounds get_round list_picks get_balance
        get_map get_map_points get_map_colours get_round_on_map list_groups look_up_images search
    """,
    Role.LEAD: """
        change_project add_class change_class
        set_member_role remove_member invite_member list_invitations withdraw_invitation
        push_frames push_video import_file list_export_formats export_labels
        add_detector change_detector reload_detector
        pause_detection resume_detection cancel_detection retry_detection
        choose_embedder remove_embedder pause_embedding resume_embedding push_vectors draw_map
        change_selection start_round queue_frames delete_round apply_round withdraw_round
        export_round push_batch push_detections ask_about_files upload_files report_export
        get_pruning answer_prompt assign_work get_people
        list_webhooks add_webhook change_webhook delete_webhook
        send_test_event list_deliveries resend_delivery
    """,
}
RULES = {name: rule for rule, names in _CALLS.items() for name in names.split()}


def rule_of(route_name: str | None) -> Rule | Role:
    return RULES.get(route_name or "", Rule.ADMINISTRATOR)
