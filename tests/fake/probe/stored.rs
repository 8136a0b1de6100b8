//! The stored form of a report. Apps have files like `report-1.json`, so it is never edited.

use dyncl::DeviceKind;
use dyncl::probe::{Report, Verdict};
use serde_json::{Value, json};
use test_harness::{Outcome, cases};

cases![
    first_format_is_read_and_written_unchanged,
    unknown_format_is_refused_before_its_layout,
    report_without_a_format_is_refused,
    edited_position_is_an_error,
];

const FIRST: &str = include_str!("report-1.json");

fn first_format_is_read_and_written_unchanged() -> Outcome {
    let report: Report = serde_json::from_str(FIRST)?;
    let device = report.working()?[0];
    assert_eq!((device.kind, device.memory), (DeviceKind::GPU, 16 << 30));
    assert_eq!(
        device.uuid,
        Some("00112233445566778899aabbccddeeff".parse()?)
    );
    assert_eq!(report.platforms[2].verdict, Verdict::Hung("c".into()));
    assert_eq!(serde_json::to_value(&report)?, FIRST.parse::<Value>()?);
    assert!(serde_json::to_string(&report)?.starts_with(r#"{"format":1,"#));
    Ok(())
}

fn unknown_format_is_refused_before_its_layout() -> Outcome {
    let error = serde_json::from_str::<Report>(r#"{"format": 2, "platforms": 7}"#).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("has format 2, but this release of dyncl reads format 1")
    );
    Ok(())
}

fn report_without_a_format_is_refused() -> Outcome {
    let error = serde_json::from_str::<Report>(&FIRST.replace(r#""format": 1,"#, "")).unwrap_err();
    assert!(error.to_string().contains("missing field `format`"));
    Ok(())
}

fn edited_position_is_an_error() -> Outcome {
    for position in [json!([0, 1]), json!([0, 9]), json!([9, 0])] {
        let mut stored: Value = FIRST.parse()?;
        stored["platforms"][0]["devices"][0]["position"] = position;
        let report: Report = serde_json::from_value(stored)?;
        let error = report.open(report.working()?[0]).unwrap_err();
        assert!(error.to_string().contains("not a device of this report"));
    }
    Ok(())
}
